"""Commands that install packages, and the registries that they may reach."""

from .install import Install, install_in
from .proxy import proxy_settings
from .stores import store_variables

__all__ = ["Install", "install_in", "proxy_settings", "store_variables"]
