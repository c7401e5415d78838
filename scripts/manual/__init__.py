"""What writes the manual's generated pages, its picture and its site."""
