"""Training presets, installed as `ecpn_jax.configs`."""
