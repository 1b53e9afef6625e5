"""Rendering pages. They are shells: their data comes from the REST API."""

from fastapi import Request
from fastapi.responses import HTMLResponse
from fastapi.templating import Jinja2Templates

from lungmark.core.assets import STATIC, TEMPLATES

_templates = Jinja2Templates(TEMPLATES)


def _modules(*patterns: str) -> list[str]:
    """For a page to ask for at once, where a browser would find them one import after another."""
    return [
        f"/static/{path.relative_to(STATIC).as_posix()}"
        for each in patterns
        for path in sorted(STATIC.glob(each))
    ]


_templates.env.globals["modules"] = _modules


def render(request: Request, template: str, status: int = 200, **context: object) -> HTMLResponse:
    caller = getattr(request.state, "caller", None)
    context |= {"caller": caller, "settings": request.app.state.site.settings}
    return _templates.TemplateResponse(request, template, context, status_code=status)
