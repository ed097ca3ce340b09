"""Running unattended: taking in what arrives, watching the champion, recovering from kills."""
