"""Files and folders: listing, decoding and writing them, whatever they hold."""
