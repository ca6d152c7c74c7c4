"""MIDM: is a new photo consistent with one person's earlier ones?

The source gives only its results, so this is a reconstruction. Each person gets a Fisher
projection against everyone else, made when it is needed and standardized on impostors.
"""
