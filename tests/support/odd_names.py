"""Names that must stay text."""

TAG = "<img src=x onerror=document.title='run'>"
SQL = "x'); DROP TABLE tregs; --"
GENES = [TAG, SQL, "nan", "001"]
