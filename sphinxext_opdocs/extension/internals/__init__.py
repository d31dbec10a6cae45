"""Every use of an API that Sphinx, docutils or MyST keeps private or does not document.

The rest of the extension passes in an application, a document or nodes, and gets a result that is
the same on every supported version. The modules are independent, so start with the one that you
need. Each has a test of the same name, which says what it relies on. After an upgrade of Sphinx,
run those tests first.
"""
