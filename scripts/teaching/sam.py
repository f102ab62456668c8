"""SAM 2.1 large, as a function from prompts to masks. Needs the `peers` extra."""

import numpy as np
import torch
from PIL import Image
from transformers import Sam2Config, Sam2Model

_HUB_NAME = "facebook/sam2.1-hiera-large"
_MEAN, _DEVIATION = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)


class Sam:
    """Sees each view as a square of `side_px`."""

    def __init__(self, side_px: int):
        config = Sam2Config.from_pretrained(_HUB_NAME)
        config.prompt_encoder_config.image_size = side_px
        config.vision_config.backbone_feature_sizes = [[side_px // stride] * 2 for stride in (4, 8, 16)]
        self.model = Sam2Model.from_pretrained(_HUB_NAME, config=config, dtype=torch.bfloat16).eval()
        self.side_px = side_px

    @torch.inference_mode()
    def features(self, view: np.ndarray) -> list[torch.Tensor]:
        square = np.asarray(Image.fromarray(view).resize((self.side_px,) * 2, Image.Resampling.BICUBIC))
        pixels = torch.tensor((square - _MEAN) / _DEVIATION).permute(2, 0, 1)[None]
        return self.model.get_image_embeddings(pixels.to(self.model.dtype))

    @torch.inference_mode()
    def masks(self, features: list[torch.Tensor], prompt: np.ndarray) -> list[tuple[np.ndarray, float]]:
        """Coarse logits over a view, each with the IoU that SAM expects of it.

        The prompt is in shares of the width and height. A box, (left, top, right, bottom), gives one mask,
        and a point, (x, y), gives three.
        """
        scaled = torch.tensor(prompt * self.side_px, dtype=torch.float32)[None, None]
        asked = {"input_boxes": scaled} if len(prompt) == 4 else {"input_points": scaled[None]}
        output = self.model(image_embeddings=features, multimask_output=len(prompt) == 2, **asked)
        return list(
            zip(output.pred_masks[0, 0].float().numpy(), output.iou_scores.flatten().tolist(), strict=True)
        )
