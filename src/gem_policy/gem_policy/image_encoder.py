"""A frozen DINOv2-small in place of the point encoder (the paper's table IV)."""

from torch import Tensor, nn

from gem_core.errors import CheckpointError, need
from gem_policy import pictures
from gem_policy.config import NetworkConfig
from gem_policy.layers import Block, learned_tokens, mlp

PATCH, FEATURES = 14, 384


class ImageEncoder(nn.Module):
    """(B, cameras, H, W, 3) bytes to a token for each patch. It makes no mask."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        need("transformers", "research")
        from transformers import Dinov2Config, Dinov2Model

        shape = Dinov2Config(hidden_size=FEATURES, num_attention_heads=6, image_size=518, patch_size=PATCH)
        self.backbone = Dinov2Model(shape).requires_grad_(False)
        self._cameras, width = config.cameras, config.width
        patches = config.cameras * pictures.HEIGHT * pictures.WIDTH // PATCH**2
        self.places = learned_tokens(patches, width)
        self.adapter = nn.Sequential(nn.LayerNorm(FEATURES), mlp(FEATURES, 2 * width, width))
        self.blocks = nn.Sequential(*(Block(width, config.head_width) for _ in range(2)), nn.LayerNorm(width))

    def take_pretrained(self, source: str) -> None:
        """Take the backbone's weights from the Hugging Face hub or a folder."""
        try:
            weights = type(self.backbone).from_pretrained(source, use_safetensors=True).state_dict()
            self.backbone.load_state_dict(weights)
        except (OSError, RuntimeError, ValueError) as error:
            raise CheckpointError(f"{source}: no DINOv2-small there ({str(error)[:200]})") from error

    def forward(self, images: Tensor) -> tuple[Tensor, None]:
        patches = self.backbone(pictures.standardise(images, self._cameras)).last_hidden_state[:, 1:]
        return self.blocks(self.adapter(patches.reshape(len(images), -1, FEATURES)) + self.places), None
