from django.contrib import admin

from desk.admin import settings, team  # noqa: F401  (they register their pages)

admin.site.site_header = "Factdesk"
admin.site.site_title = "Factdesk"
