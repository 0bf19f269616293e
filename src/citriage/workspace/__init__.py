"""Private mirrors of repositories, and the work trees in which their commits are tried."""
