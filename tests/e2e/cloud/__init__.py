"""A stand-in for Google Cloud, which checks each request and reply against Google's discovery documents."""

from .discovery import Discovery
from .network import Network
from .server import Cloud

__all__ = ["Cloud", "Discovery", "Network"]
