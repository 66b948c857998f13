from desk.models.operations import AuditEvent, Job, SharedKey, Worker
from desk.models.settings import MAX_MEMORY_MESSAGES, DeskSettings, validate_time_zone

__all__ = ["MAX_MEMORY_MESSAGES", "AuditEvent", "DeskSettings", "Job", "SharedKey", "Worker", "validate_time_zone"]
