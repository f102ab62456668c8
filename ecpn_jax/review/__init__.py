"""`ecpn review`: the editor in the browser, from the geometry of its edits to its server."""
