import uuid

from django.db import models

PDF = "application/pdf"


class Attachment(models.Model):
    """A photo or a PDF. It is uploaded first, and belongs to a conversation once a message has been sent with it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    uploader = models.CharField(max_length=64, db_index=True)  # A conversation's owner, or a member of staff.
    # The row outlives its message until the files are deleted, so that a crash cannot leave them behind.
    message = models.ForeignKey("Message", models.SET_NULL, null=True, related_name="attachments")
    position = models.PositiveSmallIntegerField(null=True)  # In its message. Null until it is sent.
    meant_for = models.UUIDField(null=True)  # The conversation of a staff upload, so that erasing it finds the file.
    name = models.CharField(max_length=120)
    media_type = models.CharField(max_length=40)
    size = models.PositiveIntegerField()
    file = models.FileField()
    thumbnail = models.FileField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        ordering = ["position"]
        default_permissions = ()

    def __str__(self) -> str:
        return self.name

    @property
    def is_image(self) -> bool:
        return self.media_type != PDF

    def read(self, thumbnail: bool = False) -> bytes:
        """Raises FileNotFoundError if the storage has lost it."""
        stored = self.thumbnail if thumbnail and self.thumbnail else self.file
        with stored.storage.open(stored.name) as file:
            return file.read()
