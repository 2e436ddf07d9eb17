"""A view of one search: `page` writes report.html, `charts` draws for it, `words` has its texts."""
