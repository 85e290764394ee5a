"""Training the Q-table that steers agents round what blocks them."""
