"""An index folder as files: checked arrays, the manifest, and the commit."""
