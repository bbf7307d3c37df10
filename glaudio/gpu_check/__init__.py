"""``python -m glaudio.gpu_check``: whether training works on this machine's GPU, and how fast it is.

It needs no download, no extra and no test runner. With ``--device cpu`` the same code runs at a small size.
"""
