"""The agents that dotmem works with, one folder each, and the installer that registers dotmem with them."""
