from ecpn_jax.cli import main

main()
