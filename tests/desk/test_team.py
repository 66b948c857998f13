import pytest
from django.contrib.auth.models import Group, User

from tests.support import form_on

pytestmark = pytest.mark.cluster


def edit_oneself(user, without):
    url = f"/admin/auth/user/{user.pk}/change/"
    form = form_on(user.client.get(url), "#user_form")
    return user.client.post(url, {name: value for name, value in form.items() if name != without}, follow=True)


@pytest.mark.parametrize("without", ["is_active", "groups"])
def test_the_last_administrator_cannot_step_down_until_there_is_another(hire, without):
    last = hire("Administrator")
    page = edit_oneself(last, without).text
    assert "no active administrator would be left" in page and "successfully" not in page
    assert User.objects.get().has_perm("auth.change_user") and User.objects.get().has_usable_password()
    hire("Administrator")
    edit_oneself(last, without)
    assert not User.objects.get(pk=last.pk).has_perm("auth.change_user")


def test_nor_can_they_give_up_their_account_password_or_role(hire):
    last, role = hire("Administrator"), Group.objects.get(name="Administrator")
    last.client.post(f"/admin/auth/user/{last.pk}/delete/", {"post": "yes"})
    last.client.post(f"/admin/auth/user/{last.pk}/password/", {"usable_password": "false", "unset-password": "yes"})
    last.client.force_login(User.objects.get())
    last.client.post("/admin/auth/group/", {"action": "delete_selected", "_selected_action": role.pk, "post": "yes"})
    assert User.objects.get().has_perm("auth.change_user") and User.objects.get().has_usable_password()
