"""Looking through a repository for what there is to document, for ``opdocs init``.

A folder goes in. Out come proposals, each the settings of one source, and notes on what was left
out or guessed. A repository may have tens of thousands of files, so a quick search picks the few
that register something, and only those are given to the real readers.

Start with ``proposals``. ``builds/`` reads the build files, ``docs_folder`` finds the Sphinx
project, and ``settings_file`` reads and extends the settings that are there.
"""
