# Times the readers.
