"""The Assembly lab: can we tell filtering, competition and chance apart, and how strong they are?"""
