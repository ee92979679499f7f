"""How `interfaces.py` calls Mini Cursor."""
