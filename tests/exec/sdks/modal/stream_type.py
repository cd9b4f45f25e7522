class StreamType:
    DEVNULL = "DEVNULL"
