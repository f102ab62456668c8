"""Tables and a report from labels that exist already: corrections, and the labels of other tools."""
