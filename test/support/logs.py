"""The JSON log as a user's own program reads it."""


def line_of(event):
    return f"{event['timestamp']:.2f}: {event['message']}"
