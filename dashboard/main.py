"""What ``panel serve dashboard --address 127.0.0.1`` runs for each visitor."""

from traitlab_dashboard.app import create_app

create_app().servable(title="Traitlab")
