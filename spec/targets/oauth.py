"""The settings of OAuth 2.0's client credentials grant."""

from redledger.spec.base import Model, Text
from redledger.spec.targets.requests import Url


class OAuth(Model):
    token_url: Url
    client_id: Text
    client_secret: Text | None = None
    """Left out where `client_cert` identifies the client."""
    scope: Text | tuple[Text, ...] = ()
    audience: Text | None = None
