"""Files of rows. All but `loading` runs in the readers' child process, without Django."""
