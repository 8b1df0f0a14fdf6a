"""The Trait × environment lab: when does a test see a link that is not there?"""
