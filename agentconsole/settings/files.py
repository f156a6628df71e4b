"""Where files are kept. No URL leads to them: a view checks who is asking."""

from agentconsole.settings.environment import home

MEDIA_ROOT = home.files_folder
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
