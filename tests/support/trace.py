from runtime.trace import writer


class Writer(writer.Writer):
    """Writes events with only the fields that a test cares about, as an older imp or impactus might."""

    def emit(self, type, name, tokens=None, /, **payload):
        self.append(type, name, tokens, payload)
