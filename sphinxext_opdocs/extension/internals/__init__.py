"""Every use of an API that Sphinx or docutils keeps private or does not document.

Each module has a test of the same name, which says what it leans on.
"""
