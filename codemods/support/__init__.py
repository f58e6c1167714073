"""The source of the support module that static graphs need on Paddle 3. unfluid itself never imports it.

A template names a part as `support.name`. The project's module gets that part and all that it refers to, here or in
`helpers`, so top-level names are unique across both packages.
"""
