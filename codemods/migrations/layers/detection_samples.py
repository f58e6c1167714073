"""The inputs that the examples of the detection layers share: two images, and boxes in them."""

BOXES = {
    "picture": "float32[N,3,28,36]",
    "features": "float32[2,8,8,8]",
    "im_info": "float32[2,3] = [16, 16, 1, 14, 16, 1]",
    "priors": "float32[6,4] = [.1,.1,.4,.4, .1,.2,.5,.5, .5,.5,.9,.9, .4,.5,.8,.8, 0,.6,.3,1, .6,0,1,.3]",
    "variances": "float32[6,4] in 0.1..0.2",
    "boxes": "float32[3,4] = [.1,.1,.45,.45, .5,.45,.85,.9, .55,.05,.95,.3]",
    "gt_boxes": "float32[3,4] = [.1,.1,.45,.45, .5,.45,.85,.9, .55,.05,.95,.3] lod [[2, 1]]",
    "rois": "float32[3,4] = [1,1,7.5,7, 6,5.2,13,14, 2,8,11,12.6] lod [[2, 1]]",
    "gt_classes": "int32[3,1] = [1, 2, 1] lod [[2, 1]]",
    "is_crowd": "int32[3,1] = [0, 0, 0] lod [[2, 1]]",
}
SSD_HEAD = {"offsets": "float32[2,6,4]", "logits": "float32[2,6,3]"}
