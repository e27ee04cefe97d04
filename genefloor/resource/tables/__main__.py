from genefloor.resource.tables import markdown

print(markdown(), end="")
