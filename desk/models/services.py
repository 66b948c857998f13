"""The model server and the mail server that an administrator chose in the browser. Variables override them."""

from django.db import models


class ModelSettings(models.Model):
    address = models.CharField(max_length=500, blank=True)
    key = models.TextField(blank=True)  # Encrypted.
    model = models.CharField(max_length=200, blank=True)
    check_model = models.CharField(max_length=200, blank=True)

    class Meta:
        verbose_name = verbose_name_plural = "model settings"
        default_permissions = ["change"]
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_row_of_model_settings")]

    def __str__(self) -> str:
        return self.model

    @classmethod
    def load(cls) -> "ModelSettings":
        return cls.objects.filter(pk=1).first() or cls(pk=1)


class MailSettings(models.Model):
    class Security(models.TextChoices):
        STARTTLS = "starttls", "STARTTLS, usually on port 587"
        SSL = "ssl", "SSL/TLS, usually on port 465"
        NONE = "none", "None, usually on port 25"

    host = models.CharField(max_length=253, blank=True)
    port = models.PositiveIntegerField(default=587)
    security = models.CharField(max_length=8, choices=Security, default=Security.STARTTLS)
    username = models.CharField(max_length=254, blank=True)
    password = models.TextField(blank=True)  # Encrypted.
    sender = models.CharField(max_length=254, blank=True)

    class Meta:
        verbose_name = verbose_name_plural = "mail settings"
        default_permissions = ["change"]
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_row_of_mail_settings")]

    def __str__(self) -> str:
        return self.host

    @classmethod
    def load(cls) -> "MailSettings":
        return cls.objects.first() or cls(pk=1)
