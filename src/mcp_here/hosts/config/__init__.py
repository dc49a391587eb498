"""Where each host keeps its servers, and how to change those files without disturbing them."""
