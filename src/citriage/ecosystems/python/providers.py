"""Widely used packages, which are safe to install on the word of an import."""

PROVIDERS = {
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "dotenv": "python-dotenv",
    "git": "gitpython",
    "jwt": "pyjwt",
    "OpenSSL": "pyopenssl",
    "PIL": "pillow",
    "pkg_resources": "setuptools",
    "serial": "pyserial",
    "sklearn": "scikit-learn",
    "slugify": "python-slugify",
    "yaml": "pyyaml",
}
"""By module, where the two names differ."""

_NAMED_AS_IMPORTED = """
aiohttp anyio arrow boto3 cachetools certifi chardet click colorama cryptography django fastapi filelock flask
freezegun httpx humanize hypothesis idna importlib-metadata inflection jinja2 jsonschema lxml markdown markupsafe
marshmallow matplotlib mock more-itertools networkx numpy openpyxl orjson packaging pandas platformdirs psutil
pydantic pydantic-settings pygments pytest-asyncio pytest-mock pytz redis requests responses rich scipy simplejson
six sortedcontainers sqlalchemy structlog tabulate tenacity toml tomli tomlkit toolz tqdm typer typing-extensions
tzdata unidecode urllib3 werkzeug xmltodict
"""
WELL_KNOWN = frozenset([*PROVIDERS.values(), *_NAMED_AS_IMPORTED.split()])
