"""What pages say, as TF-IDF, latent semantic vectors and nearest neighbours."""
