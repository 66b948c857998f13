MB = 1024**2
MAX_IMAGE_MB = 20
MAX_PDF_MB = 10
# Each decoder needs its own amount of memory for a pixel. A camera's JPEG is scaled down while it is read.
MEGAPIXELS = {"JPEG": 50, "MPO": 50, "HEIF": 50, "PNG": 25, "GIF": 25, "WEBP": 13, "AVIF": 13}
MEGAPIXELS_FROM_A_CAMERA = 210
MAX_STORED_IMAGE_MB = 3
MAX_IN_A_MESSAGE = 5
MAX_IN_A_CONVERSATION = 50
MAX_REQUEST_BYTES = (MAX_IMAGE_MB + 1) * MB  # With room for the form around the file.
