"""From images to regions: one segmentation, or a whole hierarchy."""
