"""The report stage: from the results of the other stages to tables, figures and a page."""
