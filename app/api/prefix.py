"""Serves the application under a path prefix."""

from starlette.types import ASGIApp, Receive, Scope, Send


class Prefixed:
    """Middleware. A proxy may strip the prefix or pass it on, and probes come without it, so both forms are served."""

    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self._app, self._prefix = app, prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not f"{scope['path']}/".startswith(f"{self._prefix}/"):
            scope["path"] = self._prefix + scope["path"]
        scope["root_path"] = self._prefix
        await self._app(scope, receive, send)
