"""Small functions and classes that a migration copies into the user's file. unfluid itself never imports them.

A template names one as `helpers.name`. It is copied with all that it refers to, under a leading underscore and
without annotations, so top-level names are unique across this package and the code must run on Python 3.8.
"""
