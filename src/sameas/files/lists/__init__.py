"""Watch lists as their publishers ship them."""

from sameas.files.lists.parties import PARTIES, WatchList
from sameas.files.lists.recognise import read_list

__all__ = ["PARTIES", "WatchList", "read_list"]
