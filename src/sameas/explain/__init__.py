"""Why a pair did or did not link: the terms of its weight, and the steps to its probability."""
