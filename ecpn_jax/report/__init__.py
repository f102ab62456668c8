"""Pictures, SVG figures and the page that shows them."""
