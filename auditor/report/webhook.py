"""Posts to a URL that is a secret: nothing here logs it, or lets an exception carry it."""

import http.client
import ssl
import time
import urllib.error
import urllib.request
from http import HTTPStatus
from urllib.parse import urlsplit

from auditor.model.errors import TfauditError
from auditor.version import __version__

TIMEOUT_SECONDS = 10.0
PAUSES_SECONDS = (1.0, 2.0, 4.0)
_MAX_PAUSE_SECONDS = 30.0


class WebhookError(TfauditError):
    def __init__(self, cause: str, *, may_pass: bool = False, retry_after: float = 0.0) -> None:
        super().__init__(cause)
        self.may_pass = may_pass
        self.retry_after = retry_after


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """Following one would turn the POST into a GET, whose success delivers nothing."""

    def redirect_request(self, *args: object, **kwargs: object) -> None:
        return None


def post(url: str, body: str) -> None:
    if not _is_usable(url):
        raise WebhookError("its URL is not of the form https://host/path")
    for pause in PAUSES_SECONDS:
        try:
            return _post_once(url, body)
        except WebhookError as error:
            if not error.may_pass:
                raise
            time.sleep(min(max(pause, error.retry_after), _MAX_PAUSE_SECONDS))
    return _post_once(url, body)


def _is_usable(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_host = bool(parts.hostname) and parts.port != 0 and parts.username is None
    except ValueError:
        return False
    is_plain = url.isascii() and url.isprintable() and " " not in url
    return parts.scheme in ("http", "https") and has_host and is_plain


def _post_once(url: str, body: str) -> None:
    # Not urllib3, which logs the path of each request.
    headers = {"Content-Type": "application/json", "User-Agent": f"tfaudit/{__version__}"}
    request = urllib.request.Request(url, body.encode(), headers)
    try:
        urllib.request.build_opener(_NoRedirects).open(request, timeout=TIMEOUT_SECONDS).close()
    except urllib.error.HTTPError as error:
        error.close()
        raise _refusal(error.code, error.headers.get("Retry-After", "")) from None
    except urllib.error.URLError as error:
        raise _failure(error.reason) from None
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise _failure(error) from None


def _refusal(code: int, retry_after: str) -> WebhookError:
    is_busy = code in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
    return WebhookError(
        f"the server answered HTTP {code}",
        may_pass=is_busy or code >= HTTPStatus.INTERNAL_SERVER_ERROR,
        retry_after=float(retry_after) if retry_after.isdecimal() else 0.0,
    )


def _failure(reason: object) -> WebhookError:
    if isinstance(reason, ssl.SSLCertVerificationError):
        return WebhookError("the server's certificate is not trusted")
    if isinstance(reason, TimeoutError):
        return WebhookError("the server did not answer in time", may_pass=True)
    return WebhookError(f"the connection failed ({type(reason).__name__})", may_pass=True)
