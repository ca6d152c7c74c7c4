"""What a witness can choose. Saved sittings hold these names."""

# Each part that can be locked, and how many genes it has at most.
PARTS = {"skin": 2, "shape": 10, "brows": 6, "eyes": 6, "nose": 6, "mouth": 6}
SLIDERS = ("age", "weight", "width")
SLIDER_END = 10
SHOWN = 16

# The first of each is what a sitting begins with.
WORN = {
    "hair": (
        *("short", "bald", "cropped", "receding", "parted left", "parted right", "thick"),
        *("fringe", "chin length", "shoulder length", "long"),
    ),
    "colour": ("dark brown", "black", "brown", "red", "blond", "greying", "grey"),
    "moustache": ("none", "thin", "full"),
    "beard": ("none", "stubble", "goatee", "full"),
}
